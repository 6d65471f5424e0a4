// Stays alive, as a search index would, and changes no field.
onmessage = ({ data }) => postMessage(data.split('/').length);
