import { readFile, readdir } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { FastifyInstance } from 'fastify';

const TYPES: Partial<Record<string, string>> = {
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** Serves the console's few files from memory. They hold no secret: a link's token stays in its fragment. */
export async function addConsoleRoutes(app: FastifyInstance, folder: string, embedders: string[]): Promise<void> {
  const policy = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    `frame-ancestors ${["'self'", ...embedders].join(' ')}`,
  ].join('; ');
  const serve = (url: string, type: string, content: string) =>
    app.get(url, (_request, reply) =>
      reply
        .type(`${type}; charset=utf-8`)
        .headers({ 'content-security-policy': policy, 'referrer-policy': 'no-referrer' })
        .send(content),
    );
  for (const name of await readdir(folder)) {
    const type = TYPES[extname(name)];
    if (type) serve(`/console/${name}`, type, await readFile(join(folder, name), 'utf8'));
  }
  // The page's addresses are relative, so that it works under a proxy's path too.
  const page = await readFile(join(folder, 'index.html'), 'utf8');
  serve('/s/:SessionID', 'text/html', page);
  serve('/', 'text/html', page.replaceAll('"../console/', '"console/'));
}
