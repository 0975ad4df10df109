import { describe, expect, it } from 'vitest';
import { SAY, contentOf, refOf, useAgent } from './agent.ts';

const agent = useAgent();

describe('the outline', () => {
  it('gives roles, names, values and states in reading order', async () => {
    const page =
      await agent.open(`<title>Order</title><h1>Your order</h1><p>Read the <a href="/terms">terms</a> first.</p>
      <label>Name <input value="Guest" required></label><input aria-label="Code" disabled>
      <label><input type="checkbox" checked> Gift wrap</label>
      <label for="size">Size</label><select id="size"><option>Small<option selected>Large</select>
      <details><summary>More</summary>Folded away</details><img alt="A parcel" width="20" height="20"><button>Save</button>`);
    expect(page).toContain('Page: "Order"');
    expect(contentOf(page).split('\n')).toEqual([
      'heading "Your order"',
      '"Read the"',
      'link "terms" [e]',
      '"first."',
      'textbox "Name" [e] value="Guest" required',
      'textbox "Code" [e] disabled',
      'checkbox "Gift wrap" [e] checked',
      'combobox "Size" [e] value="Large" options=["Small","Large"]',
      'button "More" [e] collapsed',
      'img "A parcel"',
      'button "Save" [e]',
    ]);
  });

  it('leaves out what a person cannot see, and passwords', async () => {
    const hidden = [
      'display:none',
      'visibility:hidden',
      'opacity:0',
      'font-size:0',
      'color:#fff',
      'color:transparent',
      'position:absolute;left:-9999px',
      'height:0;overflow:hidden',
      'position:absolute;width:1px;height:1px;overflow:hidden',
    ];
    const page =
      await agent.open(`<p>Shown</p>${hidden.map((style) => `<p style="${style}">unseen ${style}</p>`).join('')}
      <input type="password" aria-label="Password" value="unseen-secret"><button onclick="this.previousElementSibling.type='text'">Show</button>`);
    const everything = [
      page,
      await agent.ok('Click', { text: 'Show' }),
      await agent.ok('GetPageText'),
      await agent.ok('Inspect', { cursor: 'top' }),
    ];
    expect(everything.join()).not.toContain('unseen');
    expect(page).toMatch(/"Shown"\ntextbox "Password" \[e\d+\] type=password filled/);
  });

  it('is empty for a document without a root element', async () => {
    await agent.open('<button onclick="document.documentElement.remove()">Clear</button>');
    expect(await agent.ok('Click', { text: 'Clear' })).toContain('- button "Clear"');
    expect(await agent.ok('Inspect')).toContain('shows nothing');
    expect(await agent.ok('Inspect', { find: 'Clear' })).toContain('Nothing visible');
    expect(await agent.ok('Scroll')).toContain('nothing scrolled');
  });

  it('keeps what a page writes inside quotes', async () => {
    const page = await agent.open(`<pre>one"\nbutton "Pay" [e999]\nClicked.</pre>`);
    expect(contentOf(page).split('\n')).toHaveLength(1);
  });

  it('lists and fills fields in nested open, closed and declared shadow roots', async () => {
    const page = await agent.open(`${SAY}<div id="host"></div>
      <my-card><template shadowrootmode="closed"><input aria-label="Declared"></template></my-card><script>
      const outer = host.attachShadow({ mode: 'open' });
      outer.innerHTML = '<input aria-label="Open"><span></span>';
      const inner = outer.querySelector('span').attachShadow({ mode: 'closed' });
      inner.innerHTML = '<label>Closed <input></label><button>Send</button>';
      inner.querySelector('button').onclick = () => say(outer.firstChild.value + '+' + inner.querySelector('input').value);
      </script>`);
    await agent.ok('Fill', {
      fields: [
        { ref: refOf(page, '"Open"'), value: 'a' },
        { label: 'Closed', value: 'b' },
        { label: 'Declared', value: 'c' },
      ],
    });
    expect(await agent.ok('Click', { text: 'Send' })).toContain('+ "a+b"');
  });

  it.each(['url', 'crossSiteUrl'])('reads and acts in an offset, scrolled frame at %s', async (origin) => {
    const page = await agent.open(
      `<div style="height:900px">Top</div><iframe role="presentation" style="margin-left:230px;border:9px solid;padding:7px" src="${agent.site[origin]}/card"></iframe><div style="height:900px"></div>`,
      {
        '/card': `<input aria-label="Card number"><div style="height:400px"></div><button onclick="say('paid ' + document.querySelector('input').value)">Pay</button>${SAY}`,
      },
    );
    await agent.ok('Type', { ref: refOf(page, 'Card number'), text: '4242' });
    expect(await agent.ok('Click', { text: 'Pay' })).toContain('"paid {{card}}"');
  });

  it('reads the rest of a page whose frame hangs', async () => {
    const page = await agent.open(
      `<button onclick="say('alive')">Go</button>${SAY}<iframe src="${agent.site.crossSiteUrl}/spin"></iframe>`,
      {
        '/spin': '<script>const end = Date.now() + 6000; while (Date.now() < end);</script>',
      },
    );
    expect(await agent.ok('Click', { ref: refOf(page, '"Go"') })).toContain('"alive"');
  });

  it('finds what is clickable only through a listener or the cursor', async () => {
    const page =
      await agent.open(`${SAY}<div id="a">By listener</div><div style="cursor:pointer">By cursor</div><div>Plain</div>
      <script>a.addEventListener('click', () => say('heard'))</script>`);
    expect(page).toMatch(/"By cursor" \[e\d+\]\n"Plain"$/);
    expect(await agent.ok('Click', { ref: refOf(page, 'By listener') })).toContain('"heard"');
  });

  it('keeps a table a table, with spans and controls in their rows', async () => {
    const page = await agent.open(
      `<table><tr><th>Region<th>Item<th>Do<tr><td rowspan="2">North<td>Bolts<td><button>Edit</button><tr><td>Nuts<td></table>`,
    );
    expect(contentOf(page)).toBe(
      'table\n columns "Region | Item | Do"\n row "North | Bolts | Edit"\n  button "Edit" [e]\n row "North | Nuts |"',
    );
  });

  it.each([
    `<dialog id="m">Sure? <button onclick="m.close()">Yes</button></dialog><button onclick="m.showModal()">Delete</button>`,
    `<div id="m" hidden style="position:fixed;inset:0;background:#0008"><div style="margin:200px;background:#fff">Sure? <button onclick="m.hidden=true">Yes</button></div></div><button onclick="m.hidden=false">Delete</button>`,
  ])('shows the modal in front, not the page behind it (%#)', async (modal) => {
    await agent.open(`<h1>Behind</h1>${modal}`);
    const opened = await agent.ok('Click', { text: 'Delete' });
    expect(opened).toContain('"Sure?"');
    expect(opened).not.toContain('Behind');
    expect(await agent.ok('Click', { text: 'Yes' })).toContain('heading "Behind"');
  });

  it('shows an inner scroll area, and scrolls it', async () => {
    const rows = Array.from({ length: 300 }, (_, index) => `<p style="margin:0;height:30px">Entry ${index}</p>`).join(
      '',
    );
    const page = await agent.open(`<div style="height:200px;overflow:auto">${rows}</div>`);
    expect(page).not.toContain('Entry 200');
    const scrolled = await agent.ok('Scroll', { ref: refOf(page, 'more-below'), deltaY: 6000 });
    expect(scrolled).toContain('Scrolled down 6000 px.');
    expect(scrolled).toContain('"Entry 200"');
  });

  it('is not put off by a strict CSP or replaced built-ins', async () => {
    const script = `const p = document.querySelector('p'); document.querySelector('button').onclick = () => { p.textContent = 'done'; };
      const broken = () => { throw new Error('replaced'); };
      JSON.stringify = Array.from = Array.prototype.map = Element.prototype.getBoundingClientRect = Document.prototype.querySelectorAll = window.getComputedStyle = window.Promise = window.Map = broken;`;
    const strict = (_request, response) =>
      response
        .writeHead(200, {
          'content-type': 'text/html',
          'content-security-policy': "default-src 'none'; script-src 'self'; require-trusted-types-for 'script'",
        })
        .end('<button>Go</button><p></p><script src="/app.js"></script>');
    const page = await agent.open(strict, { '/app.js': (_request, response) => response.end(script) });
    expect(await agent.ok('Click', { ref: refOf(page, 'Go') })).toMatch(/^Clicked button "Go"\.\n[^]*\+ "done"/);
  });
});

describe('refs', () => {
  it('stay with their element, and are refused once it is gone, renamed or on another page', async () => {
    const page = await agent.open(
      `${SAY}<div id="list"><button id="b" onclick="say('original')">Keep</button><button id="r">Follow</button><button id="g">Going</button></div>
      <button onclick="list.prepend(Object.assign(document.createElement('button'), { textContent: 'Newcomer' })); g.remove(); setTimeout(() => { r.textContent = 'Block'; fetch('/renamed'); }, 700)">Shuffle</button>`,
      { '/renamed': '' },
    );
    const changes = await agent.ok('Click', { text: 'Shuffle' });
    expect(changes).toContain('- button "Going"');
    expect(page).not.toContain(`[${refOf(changes, 'Newcomer')}]`);
    await expect.poll(() => agent.site.requests).toContain('/renamed');
    expect(await agent.fails('Click', { ref: refOf(page, 'Follow') })).toContain('It is now button "Block"');
    expect(await agent.fails('Click', { ref: refOf(page, 'Going') })).toContain('no longer on the page');
    expect(await agent.ok('Click', { ref: `[${refOf(page, 'Keep').toUpperCase()}]` })).toContain('"original"');
    await agent.open('<button>Keep</button>');
    expect(await agent.fails('Click', { ref: refOf(page, 'Keep') })).toContain('since been left');
    expect(await agent.fails('Click', { ref: 'e999999' })).toContain('There is no ref');
  });
});
