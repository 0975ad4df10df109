const SECTIONS = 40;
const SENTENCES_IN_A_SECTION = 6;

/** Some 3,500 words, with the one fact that matters in the section at `position`, from 0 to 1. */
function longPage(topics: string[], sentences: string[], fact: string, position: number): string {
  return Array.from({ length: SECTIONS }, (_, section) => {
    const body = Array.from(
      { length: SENTENCES_IN_A_SECTION },
      (_, index) => sentences[(section * 5 + index) % sentences.length],
    );
    const extra = section === Math.floor(SECTIONS * position) ? `<p>${fact}</p>` : '';
    return `<h2>${section + 1}. ${topics[section % topics.length]}</h2><p>${body.join(' ')}</p>${extra}`;
  }).join('');
}

export const terms = (): string =>
  longPage(
    ['Orders', 'Prices', 'Delivery', 'Collection', 'Returns', 'Faults', 'Complaints', 'Your data', 'Liability', 'Law'],
    [
      'A contract is made when we tell you that the goods have left our warehouse.',
      'Prices include tax, and are those that were shown when you placed the order.',
      'We may deliver in several parcels, at no further cost to you.',
      'Someone must be at the address to sign for anything that is large or fragile.',
      'Goods that come back to us should be clean, complete and in their own packaging.',
      'A refund goes to the card that was used, and may take a week to appear.',
      'Nothing in this section takes away any right that the law gives you as a consumer.',
    ],
    'A mattress may be returned within 45 days of delivery.',
    0.85,
  );

export const manual = (model: string, years: number): string =>
  longPage(
    ['Safety', 'Unpacking', 'Placing', 'Controls', 'The timer', 'Cleaning', 'Storage', 'Faults', 'Service', 'Disposal'],
    [
      `Stand the ${model} on a firm, level floor, at least a metre from curtains and furniture.`,
      'Plug it straight into a wall socket, and never into an extension lead.',
      'Turn the dial clockwise until the lamp comes on, then back when the room is warm.',
      'It switches itself off if it is knocked over or if its grille is covered.',
      'Let it cool for half an hour before you move it or wipe it with a dry cloth.',
      'A faint smell is normal when it is new, or has not been used for a season.',
      'If the lead is damaged, stop using the heater and bring it to the shop.',
    ],
    `The ${model} has a warranty of ${years} years.`,
    0.7,
  );
