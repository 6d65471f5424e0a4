import { createApp } from 'vue';
import { createRouter, createWebHistory } from 'vue-router';
import App from './App.vue';

const routes = [
  { path: '/list/:page', component: () => import('./List.vue'), props: true },
  { path: '/item/:number', component: () => import('./Product.vue'), props: true },
];

createApp(App).use(createRouter({ history: createWebHistory(), routes })).mount('#app');
