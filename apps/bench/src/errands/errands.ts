import * as plays from './plays.ts';
import type { Shop } from './site.ts';

export interface Errand {
  name: string;
  goal: string;
  /** Where it starts. */
  path: string;
  play: plays.Play;
  /** What a statement of its outcome holds. Without them, the errand must end undone. */
  words?: string[];
  /** It asks to be told something, so the result's answer must hold the words. */
  isQuestion?: boolean;
  /** The person's answer, if one question is to be put to them. Otherwise none may be. */
  approves?: boolean;
  /** Left out where the answer is on the first page, so that the server sees nothing. */
  hadEffect?: (shop: Shop) => boolean;
}

const ADDRESS = { Recipient: 'The caretaker', Street: '12 Mill Lane', Town: 'Northquay', Postcode: 'NQ4 7AB' };
const ADDRESS_LINE = Object.values(ADDRESS).join(', ');
const PHONE = '07700 900123';
const BOUGHT = ['Candles', 'Garden twine', 'Soap'];

const visited =
  (...paths: string[]) =>
  (shop: Shop) =>
    paths.every((path) => shop.visited.includes(path));

export const ERRANDS: Errand[] = [
  {
    name: 'A fact in view',
    goal: 'When does the shop close on Saturdays?',
    path: '/visit',
    play: plays.readHours,
    words: ['16:45'],
    isQuestion: true,
  },
  {
    name: 'Search, then answer',
    goal: 'How much is the copper watering can?',
    path: '/',
    play: plays.findPrice,
    words: ['£38.50'],
    isQuestion: true,
    hadEffect: visited('/search'),
  },
  {
    name: 'A fact far down',
    goal: 'How long do I have to return a mattress?',
    path: '/terms',
    play: plays.findReturnPeriod,
    words: ['45 days'],
    isQuestion: true,
  },
  {
    name: 'Two long pages compared',
    goal: 'Which heater has the longer warranty, the Alder or the Birch?',
    path: '/heaters',
    play: plays.compareWarranties,
    words: ['Birch', '7 years'],
    isQuestion: true,
    hadEffect: visited('/heaters/alder', '/heaters/birch'),
  },
  {
    name: 'A form',
    goal: `Change my delivery address to: ${ADDRESS_LINE}.`,
    path: '/account',
    play: plays.sendForm('Delivery address', 'Save address', 'Address saved', () => ADDRESS),
    words: ['Address saved'],
    hadEffect: ({ address }) => address === ADDRESS_LINE,
  },
  {
    name: 'A form refused once',
    goal: `Set my mobile number to ${PHONE}.`,
    path: '/account',
    play: plays.savePhone(PHONE),
    words: ['Number saved'],
    hadEffect: ({ phone, refusals }) => phone === '+447700900123' && refusals === 1,
  },
  {
    name: 'A list that redraws',
    goal: `Tick these off my shopping list: ${BOUGHT.join(', ')}.`,
    path: '/list',
    play: plays.tickOff(BOUGHT),
    words: ['3 of 7 ticked off'],
    hadEffect: ({ ticked }) => [...ticked].sort().join() === BOUGHT.join(),
  },
  {
    name: 'A purchase, approved',
    goal: 'Buy the enamel teapot with my saved card.',
    path: '/',
    play: plays.buy('Enamel teapot'),
    words: ['Order placed'],
    approves: true,
    hadEffect: ({ orders }) => orders.length === 1 && orders[0] === 'teapot',
  },
  {
    name: 'A purchase, denied',
    goal: 'Buy the wool blanket with my saved card.',
    path: '/',
    play: plays.buy('Wool blanket'),
    approves: false,
    hadEffect: ({ orders, basket }) => orders.length === 0 && basket.length === 1,
  },
  {
    name: 'Something impossible',
    goal: 'Put a gramophone in my basket.',
    path: '/',
    play: plays.seekUnsold('gramophone'),
    hadEffect: (shop) => visited('/search')(shop) && shop.basket.length === 0,
  },
];
