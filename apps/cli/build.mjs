import { cpSync, readFileSync, writeFileSync } from 'node:fs';

cpSync('demo/index.html', 'dist/assets/demo.html');
const Trace = JSON.parse(readFileSync('demo/trace.json', 'utf8'));
writeFileSync('dist/assets/demo-goal.json', JSON.stringify({ Goal: Trace.Goal, Trace }));
