// What the console shares with the elements. It is not part of the published client.
export { driverOf } from './driver.ts';
export { Icon, type IconName } from './icon.tsx';
export { isFacilitator, isHidden, isMe } from './who.ts';
export { ConfirmButton, Countdown, Modal, type Question } from './widgets.tsx';
