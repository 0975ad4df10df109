import usual from '../../vitest.config.mjs';

export default { test: { ...usual.test, include: ['test/network/*.network.ts'], testTimeout: 180_000 } };
