import { describe, expect, it } from 'vitest';
import { outcomes, useRecording } from './recording.ts';
import { click, doing, finishing } from './setting.ts';

const { setting, record, sent } = useRecording();

const fill = (Label, Value) => ({ Type: 'Fill', Fields: [{ Label, Value }] });
const form = (attributes = '', field = '', more = '') =>
  `<form action="/sent" ${attributes}><label>Name <input name="name"></label>
  <label>Detail <input name="detail" ${field}></label><p id="said">${more}</p><button>Send</button></form>`;
const methods = ({ Steps }) => Steps.map(({ Action }) => Action.Method);

describe('a variable that the model reworded', () => {
  it.each([
    ['+447700900123', '07700 900123'],
    ['+447700900123', 'Ring 07700-900-123 after six'],
    ['2027-03-09', '09/03/2027'],
    ['2027-03-09', '9 March 2027'],
    ['2027-03-09', 'March'],
    ['14:30', '2:30 PM'],
    ['1250', '1,250.00'],
    ['first customer', 'First Customer'],
    ['First Customer', 'Customer, First'],
    ['sw1a1aa', 'SW1A 1AA'],
    ['Germany', 'Deutschland'],
  ])('stops the replay, and is not in the trace: %s as %s', async (detail, typed) => {
    const params = { Goal: `Send ${detail} for Guest`, VariableValues: { who: 'Guest', detail } };
    const { trace, replay } = await record(
      form(),
      finishing(fill('Name', 'Guest'), fill('Detail', typed), click('Send')),
      params,
    );
    expect(methods(trace)).toEqual(['fill', 'stop']);
    for (const old of [typed, detail, 'sent?']) expect(JSON.stringify(trace)).not.toContain(old);
    const result = await replay(form(), { VariableValues: { who: 'Other', detail: 'else' } });
    expect([result.Status, outcomes(result), sent()]).toEqual(['Failed', ['hit', 'diverged'], []]);
  });

  it('is left to the controller of the next run', async () => {
    const values = (phone) => ({ Goal: `Send ${phone}`, VariableValues: { phone } });
    const { trace } = await record(
      form(),
      finishing(fill('Detail', '07700 900123'), click('Send')),
      values('+447700900123'),
    );
    setting.site.requests.length = 0;
    setting.model.script({ controller: finishing(fill('Detail', '07700 900456'), click('Send')) });
    expect((await setting.run(undefined, { ...values('+447700900456'), Trace: trace })).Status).toBe('Completed');
    expect(sent()).toEqual(['/sent?name=&detail=07700+900456']);
  });

  it('is made again if only its case was changed', async () => {
    const controller = finishing(fill('Name', 'GUEST ONE'), fill('Detail', '2'), click('Send'));
    const { replay } = await record(form(), controller, { VariableValues: { who: 'Guest One', seats: '2' } });
    const { Status } = await replay(form(), { VariableValues: { who: 'Guest Two', seats: '4' } });
    expect([Status, sent()]).toEqual(['Completed', ['/sent?name=GUEST+TWO&detail=4']]);
  });
});

describe('a refused form', () => {
  const VariableValues = { code: 'AB-123' };
  const checking = (complain) => form(`onsubmit="if (!detail.value.includes('-')) { ${complain}; return false }"`);
  const wrong = doing(fill('Name', 'Guest'), fill('Detail', 'guess'), click('Send'));
  const right = finishing(fill('Detail', 'AB-123'), click('Send'));
  const WITH_MESSAGE = checking(`said.textContent = 'That code is not valid.'`);

  async function expectOneSending(page, controller) {
    const { trace, replay } = await record(page, controller, { VariableValues });
    expect(JSON.stringify(trace)).not.toContain('guess');
    const { Status, Detail } = await replay(page, { VariableValues: { code: 'CD-456' } });
    expect([Status, sent()], Detail).toEqual(['Completed', ['/sent?name=Guest&detail=CD-456']]);
  }

  it.each([
    ['a message', WITH_MESSAGE],
    ['a message in any language', checking(`said.textContent = 'Koodi ei kelpaa.'`)],
    ["the browser's own check", form('', 'pattern=".*-.*"')],
  ])('is sent once, with what was accepted: %s', (_name, page) => expectOneSending(page, [wrong, right]));

  it('is sent once after two refusals', () =>
    expectOneSending(WITH_MESSAGE, [wrong, doing(fill('Detail', 'guess again'), click('Send')), right]));

  it('is sent once after an alert', () =>
    expectOneSending(checking(`alert('Wrong code')`), [wrong, doing({ Type: 'Dialog', Accept: true }), right]));

  it('is sent once if it was retyped and sent with Enter', () => {
    const typing = (Text) => ({ Type: 'Type', Selector: '[name=detail]', Text, PressEnter: true });
    const retyping = finishing(
      { Type: 'Keypress', Key: 'Control+A' },
      { Type: 'Keypress', Key: 'Backspace' },
      typing('AB-123'),
    );
    return expectOneSending(WITH_MESSAGE, [doing(fill('Name', 'Guest'), typing('guess')), retyping]);
  });

  it('is sent once if the server answered with an empty form at another address', async () => {
    const page = form().replace('/sent', '/check');
    setting.site.routes['/check'] = ({ url }, response) =>
      url.includes('-')
        ? response.writeHead(303, { location: url.replace('check', 'sent') }).end()
        : response.writeHead(422, { 'content-type': 'text/html' }).end(page);
    await expectOneSending(page, [wrong, finishing(fill('Name', 'Guest'), ...right.actions)]);
  });

  it('stops the replay if the correction built on the refused value', async () => {
    const appending = finishing({ Type: 'Type', Selector: '[name=detail]', Text: '-1' }, click('Send'));
    const { trace } = await record(WITH_MESSAGE, [wrong, appending]);
    expect(methods(trace)).toEqual(['fill', 'stop']);
  });

  it('is not what adding two items is', async () => {
    const page =
      form(`onsubmit="fetch('/sent?' + detail.value); said.textContent = 'Added ' + detail.value; return false"`) +
      'Name is required.';
    const adding = (item) => [fill('Detail', item), click('Send')];
    const { replay } = await record(page, [doing(...adding('error')), finishing(...adding('milk'))]);
    await replay();
    expect(sent()).toEqual(['/sent?error', '/sent?milk']);
  });
});
