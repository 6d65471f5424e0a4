// get asks the shop's API from Next's server.
export const get = async path => (await fetch(`${process.env.SHOP_URL}/api/${path}`)).json();
