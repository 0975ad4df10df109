import { expect, it } from 'vitest';
import { pageOf, pdfOf } from '../../fixtures/src/documents.ts';
import { click, doing, useBrowser } from './setting.ts';

const setting = useBrowser();

it('lets a controller read the bill that it downloaded, and shows the judge what it read', async () => {
  const bill = (_request, response) =>
    response
      .writeHead(200, { 'content-disposition': 'attachment; filename="bill.pdf"' })
      .end(pdfOf([pageOf('Total due 84.20')]));
  setting.model.script({
    controller: [
      doing(click('Bill')),
      doing({ Type: 'GetPageText', File: 'd1' }),
      { ...doing(), answer: 'The total is 84.20.', requestJudgement: true },
    ],
  });
  await setting.run(setting.page('<a href="/bill">Bill</a>', { '/bill': bill }));
  const told = setting.model.of('controller').map(({ text }) => text);
  expect(told[1]).toContain('GetPageText with file d1');
  expect(told[2]).toContain('Total due 84.20');
  expect(setting.model.of('judge').at(-1).text).toContain('Total due 84.20');
});
