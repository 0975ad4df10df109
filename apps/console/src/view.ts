// The element alone, for a page that embeds it without a bundler.
import './without-eval.ts';
import { defineWheelhouseView } from '@wheelhouse/client';

defineWheelhouseView();
