import { labelsCounts } from '@wheelhouse/base/steady-text';

const COUNT_CLASS = /(^|[-_])(count(er)?|stock|qty|quantity)$/i;
const BADGE_CLASS = /(^|[-_])(badge|label|pill)$/i;

/** Whether the text is a bare number that the page shows as a count. Any other may be an id or an amount. */
export function isCount({ data, parentElement: element }: Text): boolean {
  if (!element || !/^\s*\d[\d,]*\s*$/.test(data) || element.textContent.trim() !== data.trim()) return false;
  const cell = element.closest('td');
  const heading = cell?.closest('table')?.rows[0]?.cells[cell.cellIndex];
  if (heading?.matches('th,thead *') && /\S/.test(heading.textContent)) return labelsCounts(heading.textContent);
  const hasClass = (pattern: RegExp) => [...element.classList].some((name) => pattern.test(name));
  const isOnATab = element.parentElement?.matches('a,[role=tab]') === true && !element.nextElementSibling;
  const hasIcon = [element.firstElementChild, element.previousElementSibling].some((near) => near?.matches('svg,i'));
  return hasClass(COUNT_CLASS) || (isOnATab && hasClass(BADGE_CLASS)) || (hasIcon && data.trim().length <= 3);
}
