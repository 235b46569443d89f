import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { defaultClientConditions, defineConfig, type Plugin } from 'vite';

/** The gateway sends these as they are, and so spends no time on compressing. */
const gzipped: Plugin = {
  name: 'gzipped',
  writeBundle({ dir = '' }, bundle) {
    for (const name of Object.keys(bundle).filter((file) => /\.(js|css)$/.test(file))) {
      writeFileSync(join(dir, `${name}.gz`), gzipSync(readFileSync(join(dir, name))));
    }
  },
};

export default defineConfig({
  base: '/console/',
  plugins: [gzipped],
  resolve: {
    conditions: ['mcpbus-source', ...defaultClientConditions],
    alias: { 'csv-stringify/sync': 'csv-stringify/browser/esm/sync' },
  },
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    license: { fileName: 'licenses.md' },
    // The first browsers that can read a number without rounding it.
    target: ['chrome123', 'firefox135', 'safari18.4'],
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
    // Libraries mark files with "use client", which means nothing without server rendering.
    rolldownOptions: {
      onwarn(warning, warn) {
        if (warning.code !== 'MODULE_LEVEL_DIRECTIVE') warn(warning);
      },
    },
  },
});
