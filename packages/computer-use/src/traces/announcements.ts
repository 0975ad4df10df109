// Many pages tell the id of what they have made only in words, as in "Order 5012 has been placed".

const ANNOUNCES = new RegExp(
  [
    String.raw`\b(thanks|thank you|success\w*|danke|erfolgreich|merci|gracias|grazie|bedankt)\b`,
    String.raw`\b(been|was|is) (placed|created|added|saved|booked|confirmed|received|submitted|sent)\b`,
    String.raw`\b(placed|created|booked)[.!]?$`,
  ].join('|'),
  'im',
);
const NAMES_AN_ID = String.raw`order|booking|reference|ref|number|no|nr|id|ticket|invoice|confirmation|code|\p{L}*nummer|bestellung|commande|pedido`;
const NAMED_ID = new RegExp(
  String.raw`(?<=#|\b(${NAMES_AN_ID})\.?(?: is)?:? )[a-z\d-]*\d[a-z\d-]*(?![\w-]|[.,:]\d)`,
  'giu',
);

export interface Announced {
  label: string;
  value: string;
  /** The words around it, as far as the next number. */
  words: string;
}

/** The one id in the text that a step brought up, if that text says that something was made. */
export function announcedIn(shown: string): Announced | undefined {
  if (!ANNOUNCES.test(shown)) return undefined;
  const lines = shown.split('\n');
  const idsIn = (texts: string[]) =>
    texts.flatMap((line) =>
      [...line.matchAll(NAMED_ID)].map(({ 0: value, 1: label = '', index }) => {
        const before = line.slice(0, index).replace(/.*\d\S*/, '');
        const after = line.slice(index + value.length).replace(/\S*\d.*/, '');
        return { label, value, words: (before + value + after).trim() };
      }),
    );
  const onlyOf = (ids: Announced[]) => (ids.every(({ value }) => value === ids[0]?.value) ? ids[0] : undefined);
  return onlyOf(idsIn(lines.filter((line) => ANNOUNCES.test(line)))) ?? onlyOf(idsIn(lines));
}
