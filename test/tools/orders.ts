import { text } from 'node:stream/consumers';
import { at } from '../console/meeting.ts';

export const form = (action, name = 'Order') =>
  `<form method="post" action="${action}"><input type="hidden" name="item" value="tea"><button ${at(0, 0)}>${name}</button></form>`;

/** From Edit until Save, the page objects to being left. */
export const DRAFT = `<title>Draft</title><button ${at(0, 50, 90)} onclick="onbeforeunload = (event) => event.preventDefault()">Edit</button>
  <button ${at(100, 50, 90)} onclick="onbeforeunload = null">Save</button>`;

const PDF =
  '%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Count 0/Kids[]>>endobj\ntrailer<</Root 1 0 R>>';
const SCRIPTS = {
  replace: "history.replaceState(null, '', location.href)",
  reloading: 'onload = () => location.reload()',
};

/** Returns the bodies of the forms that `/order` gets. Its query says how it answers. */
export function serveOrders(site) {
  const orders = [];
  site.routes['/help'] = '<title>Help</title>Help';
  site.routes['/order'] = async (request, response) => {
    const manner = request.url.split('?')[1];
    if (request.method === 'POST') orders.push(await text(request));
    if (manner === 'redirect') return response.writeHead(303, { location: '/order' }).end();
    if (manner === 'pdf') return response.writeHead(200, { 'content-type': 'application/pdf' }).end(PDF);
    response.writeHead(200, { 'content-type': 'text/html', ...(manner === 'no-store' && { 'cache-control': manner }) });
    response.end(`<title>Order ${orders.length}</title><p ${at(200, 0)}>Order ${orders.length}</p>${DRAFT}
      <button ${at(0, 0, 90)} onclick="location.reload()">Refresh</button><a ${at(100, 0, 90)} href="/help">Help</a>
      <script>${SCRIPTS[manner] ?? ''}</script>`);
  };
  return orders;
}
