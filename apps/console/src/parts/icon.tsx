export { Icon, type IconName } from '@wheelhouse/client/ui';
