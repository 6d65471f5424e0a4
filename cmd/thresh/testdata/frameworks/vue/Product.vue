<script setup>
import { reactive, shallowRef } from 'vue';
import { get, loadOffer, placeholders } from '../shared/api.js';

const props = defineProps(['number']);
const product = reactive({ ...placeholders });
const update = values => Object.assign(product, values);
const Details = shallowRef();

// As in a Vite build, a chunk counts as loaded once its style sheet has.
const styles = new Promise(onload => {
  const link = Object.assign(document.createElement('link'), { rel: 'stylesheet', href: '/assets/product.css', onload });
  document.head.append(link);
});
Promise.all([import('./Details.vue'), styles]).then(([chunk]) => (Details.value = chunk.default));
get(`item/${props.number}`).then(update).then(() => loadOffer(props.number, update));
</script>

<template>
  <Transition name="fade" mode="out-in">
    <component :is="Details" v-if="Details && product.price !== placeholders.price" :number :product @update="update" />
    <main v-else class="skeleton">
      <h1 class="title">Product {{ number }}</h1>
      <p class="price">{{ placeholders.price }}</p>
    </main>
  </Transition>
</template>
