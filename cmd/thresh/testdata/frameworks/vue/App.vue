<script setup>
import { ref } from 'vue';
import { startBackground } from '../shared/background.js';

const cart = ref(0);
startBackground(count => (cart.value = count));
</script>

<template>
  <header>Cart: {{ cart }}</header>
  <RouterView :key="$route.path" />
</template>
