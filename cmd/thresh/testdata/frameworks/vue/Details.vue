<script setup>
import { onMounted, useTemplateRef } from 'vue';
import { isFinal, loadDelivery } from '../shared/api.js';

const props = defineProps(['number', 'product']);
const emit = defineEmits(['update']);
const element = useTemplateRef('delivery');
onMounted(() => loadDelivery(props.number, element.value, values => emit('update', values)));
</script>

<template>
  <main>
    <h1 class="title">{{ product.title }}</h1>
    <p class="price">{{ product.price }}</p>
    <p class="sku">{{ product.sku }}</p>
    <p class="stock">{{ product.stock }}</p>
    <div class="gallery" />
    <p ref="delivery" class="delivery">{{ product.delivery }}</p>
    <i v-if="isFinal(product)" id="ready" />
  </main>
</template>
