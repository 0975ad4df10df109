import { config } from 'zod';

// Import this first. zod tries `eval` when it makes a schema, which a strict content security policy reports.
config({ jitless: true });
