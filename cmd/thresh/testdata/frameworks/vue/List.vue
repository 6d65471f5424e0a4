<script setup>
import { ref } from 'vue';
import { get } from '../shared/api.js';

const props = defineProps(['page']);
const list = ref();
get(`list/${props.page}`).then(answer => (list.value = answer));
</script>

<template>
  <h1>Products</h1>
  <main v-if="list" id="ready">
    <RouterLink v-for="number in list.items" :key="number" class="item" :to="`/item/${number}`">
      Product {{ number }}
    </RouterLink>
    <RouterLink v-if="list.next" class="page" :to="`/list/${list.next}`">Next</RouterLink>
  </main>
</template>
