import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Defer } from '@wheelhouse/base';
import { listen } from '../measuring/bench.ts';
import { manual, terms } from './long-pages.ts';

const PRODUCTS = [
  { id: 'copper-can', name: 'Copper watering can', price: '£38.50' },
  { id: 'steel-can', name: 'Steel watering can', price: '£21.00' },
  { id: 'indoor-can', name: 'Indoor watering can', price: '£12.75' },
  { id: 'teapot', name: 'Enamel teapot', price: '£24.00' },
  { id: 'blanket', name: 'Wool blanket', price: '£89.00' },
  { id: 'doormat', name: 'Coir doormat', price: '£15.25' },
  { id: 'lantern', name: 'Storm lantern', price: '£19.90' },
  { id: 'trowel', name: 'Hand trowel', price: '£9.40' },
];
type Product = (typeof PRODUCTS)[number];

const SHOPPING_LIST = ['Candles', 'Clothes pegs', 'Garden twine', 'Light bulbs', 'Matches', 'Soap', 'Tea towels'];
const ADDRESS_FIELDS = { name: 'Recipient', street: 'Street', town: 'Town', postcode: 'Postcode' };

/** What the site's server knows. An errand's effect is checked here, not on the page. */
export class Shop {
  readonly visited: string[] = [];
  readonly orders: string[] = [];
  readonly ticked = new Set<string>();
  basket: Product[] = [];
  address?: string;
  phone?: string;
  refusals = 0;
}

const link = (path: string, name: string) => `<a href="${path}">${name}</a>`;
const list = (items: string[]) => `<ul>${items.map((item) => `<li>${item}`).join('')}</ul>`;
const post = (path: string, fields: string, button: string) =>
  `<form method="post" action="${path}">${fields}<button>${button}</button></form>`;
const field = (name: string, label: string) => `<p><label>${label} <input name="${name}" required></label></p>`;
const offers = (products: Product[]) =>
  list(products.map(({ id, name, price }) => `${link(`/product?id=${id}`, name)} <span>${price}</span>`));
const productIn = (query: URLSearchParams) => PRODUCTS.find(({ id }) => id === query.get('id'));
const phoneForm = post('/phone', field('phone', 'Mobile number'), 'Save number');

const frame = (title: string, body: string) => `<!doctype html><html lang="en"><title>${title} | Quay Stores</title>
  <link rel="icon" href="data:,"><style>body { font: 16px/1.5 sans-serif; max-width: 900px; margin: auto } nav a { margin-right: 1em }</style>
  <header><nav>${link('/', 'Home')}${link('/heaters', 'Heaters')}${link('/list', 'Shopping list')}${link('/account', 'Account')}${link('/basket', 'Basket')}</nav>
  <form action="/search" role="search"><input type="search" name="q" aria-label="Search products"><button>Search</button></form></header>
  <main><h1>${title}</h1>${body}</main>
  <footer><nav>${link('/visit', 'Visit us')}${link('/terms', 'Terms of sale')}</nav><p>Quay Stores, for house and garden.</p></footer>`;

/** Each tick is saved, and then every row is drawn anew from the server's reply. */
const REDRAWN_LIST = `<ul id="rows"></ul><p id="count" role="status"></p><script>
  async function draw(request) {
    const items = await (await fetch('/list/items', request)).json();
    rows.innerHTML = items.map(([name, ticked]) =>
      '<li><label><input type="checkbox" value="' + name + '"' + (ticked ? ' checked' : '') + '> ' + name + '</label>').join('');
    count.textContent = items.filter(([, ticked]) => ticked).length + ' of ' + items.length + ' ticked off';
  }
  rows.onchange = ({ target }) => draw({ method: 'POST', body: new URLSearchParams({ item: target.value }) });
  draw();
</script>`;

type Reply = [title: string, body: string] | { redirect: string } | { json: unknown } | undefined;
type Route = (shop: Shop, given: URLSearchParams) => Reply;

const listItems = ({ ticked }: Shop) => ({ json: SHOPPING_LIST.map((name) => [name, ticked.has(name)]) });
const basketLines = ({ basket }: Shop) => list(basket.map(({ name, price }) => `${name}, ${price}`));
const totalOf = ({ basket }: Shop) =>
  `£${basket.reduce((sum, { price }) => sum + Number(price.slice(1)), 0).toFixed(2)}`;

const ROUTES: Record<string, Route | undefined> = {
  'GET /': () => ['Welcome', `<p>Delivery is free this month.</p><h2>Popular now</h2>${offers(PRODUCTS.slice(3))}`],
  'GET /visit': () => [
    'Visit us',
    `<p>The shop is on the quay, beside the ferry steps. There is parking behind it.</p><h2>Opening hours</h2>
    ${list(['Monday to Friday: 09:00 to 18:00', 'Saturday: 09:30 to 16:45', 'Sunday: closed'])}`,
  ],
  'GET /search'(_shop, query) {
    const found = PRODUCTS.filter(({ name }) => name.toLowerCase().includes(query.get('q')?.toLowerCase() ?? ''));
    return ['Search results', found.length > 0 ? offers(found) : '<p>No products match your search.</p>'];
  },
  'GET /terms': () => ['Terms of sale', terms()],
  'GET /heaters': () => [
    'Heaters',
    `<p>Both are in stock.</p>${list([link('/heaters/alder', 'Alder heater'), link('/heaters/birch', 'Birch heater')])}`,
  ],
  'GET /heaters/alder': () => ['Alder heater', manual('Alder', 4)],
  'GET /heaters/birch': () => ['Birch heater', manual('Birch', 7)],
  'GET /product'(_shop, query) {
    const product = productIn(query);
    const form = post('/basket', `<input type="hidden" name="id" value="${product?.id}">`, 'Add to basket');
    return product && [product.name, `<p>${product.price}</p><p>In stock. Delivered in two days.</p>${form}`];
  },
  'POST /basket'(shop, form) {
    const product = productIn(form);
    if (product) shop.basket.push(product);
    return { redirect: '/basket' };
  },
  'GET /basket': (shop) => ['Your basket', `${basketLines(shop)}${link('/checkout', 'Go to checkout')}`],
  'GET /checkout': (shop) => [
    'Checkout',
    `${basketLines(shop)}<p>To your saved address, with your card ending 4417.</p><p>Total: ${totalOf(shop)}</p>
    ${post('/orders', '', 'Pay now')}`,
  ],
  'POST /orders'(shop) {
    shop.orders.push(shop.basket.map(({ id }) => id).join());
    shop.basket = [];
    return ['Order placed', '<p>Thank you. It will arrive in two days.</p>'];
  },
  'GET /account': () => ['Your account', list([link('/address', 'Delivery address'), link('/phone', 'Phone number')])],
  'GET /address'() {
    const fields = Object.entries(ADDRESS_FIELDS).map(([name, label]) => field(name, label));
    return ['Delivery address', post('/address', fields.join(''), 'Save address')];
  },
  'POST /address'(shop, form) {
    shop.address = [...form.values()].join(', ');
    return ['Address saved', '<p>Your next order will go there.</p>'];
  },
  'GET /phone': () => ['Phone number', phoneForm],
  'POST /phone'(shop, form) {
    const phone = form.get('phone') ?? '';
    if (!/^\+44\d{10}$/.test(phone)) {
      shop.refusals++;
      return ['Phone number', `<p role="alert">Start with +44 in place of the 0, and use no spaces.</p>${phoneForm}`];
    }
    shop.phone = phone;
    return ['Number saved', '<p>We will text you when an order is on its way.</p>'];
  },
  'GET /list': () => ['Shopping list', REDRAWN_LIST],
  'GET /list/items': listItems,
  'POST /list/items'(shop, form) {
    const item = form.get('item') ?? '';
    if (!shop.ticked.delete(item)) shop.ticked.add(item);
    return listItems(shop);
  },
};

/** Resolves to the site's address. */
export function serveShop(defer: Defer, shop: Shop): Promise<string> {
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const { pathname, search } = new URL(request.url ?? '/', 'http://site');
      shop.visited.push(pathname);
      const reply = ROUTES[`${request.method} ${pathname}`]?.(shop, new URLSearchParams(body || search));
      if (!reply) response.writeHead(404).end();
      else if ('redirect' in reply) response.writeHead(303, { location: reply.redirect }).end();
      else if ('json' in reply) response.end(JSON.stringify(reply.json));
      else response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(frame(...reply));
    }, console.error);
  });
  return listen(defer, server);
}
