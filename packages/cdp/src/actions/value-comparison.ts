const linesOf = (text: string) =>
  text
    .split('\n')
    .map((line) => line.replace(/\s+/g, ' ').trim())
    .filter(Boolean)
    .join('\n');
const lettersAndDigits = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}\p{Extended_Pictographic}\n]/gu, '');

/** Whether a field holds what it was given, the same thing in the page's own format, or something else. */
export function compareValues(given: string, held: string, inEditor: boolean): 'same' | 'reformatted' | 'different' {
  if (inEditor ? linesOf(given) === linesOf(held) : given === held) return 'same';
  const isAmount = /^-?\d+(\.\d+)?$/.test(given.trim());
  if (isAmount && /\d/.test(held) && Number(held.replace(/[^\d.-]/g, '')) === Number(given) && !/^0\d/.test(given))
    return 'reformatted';
  // 12.5 is not 125 in another format, nor 1250 the same as 12.50.
  if (isAmount && (/[.-]/.test(given) || /^\D*[\d,]+\.\d{1,2}\D*$/.test(held))) return 'different';
  const bare = lettersAndDigits(linesOf(given));
  return bare !== '' && bare === lettersAndDigits(linesOf(held)) ? 'reformatted' : 'different';
}

/** A code editor wraps lines, and draws only those in view. */
export function showsCode(drawn: string, given: string): boolean {
  const [shown = '', whole = ''] = [drawn, given].map((text) => text.replace(/\s/g, ''));
  const isLong = given.split('\n').length > drawn.split('\n').length && drawn.includes('\n');
  return shown === whole || (isLong && whole.includes(shown));
}
