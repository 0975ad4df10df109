import { distanceFrom, isShown, viewportBox } from './visibility.ts';

export const isInView = (element: Element): boolean =>
  isShown(element) && distanceFrom(viewportBox(), element.getBoundingClientRect()) === 0;
