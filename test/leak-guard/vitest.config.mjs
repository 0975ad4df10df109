export default {
  cacheDir: '../../node_modules/.vite',
  test: { include: ['careless.js'], setupFiles: ['../../fixtures/src/leak-guard.ts'] },
};
