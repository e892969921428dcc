import type { Command } from 'commander';
import { plural } from '#core/base';
import { hubFor, query, type CommonOptions } from '../define.js';
import { Upload, type UploadOptions } from '../definitions/upload.js';
import { withFileOptions, withSpellingOptions } from '../files.js';
import { shellWord, show } from '../output.js';

export function addPostCommand(program: Command): void {
  const post = query(
    program,
    'post <definition> <file>',
    'Post a JSON, JSON Lines or CSV file of any size',
    'post Readings march.csv --backfill',
  )
    .option('--backfill', 'old data, which sends no commands and replaces no newer row')
    .option('--dead-letters', 'post the valid events even if others are faulty, and keep those as dead letters')
    .option('--label <text>', 'post events again that were posted under another label, or none');
  withSpellingOptions(withFileOptions(post)).action(
    async (name: string, path: string, options: CommonOptions & UploadOptions) => {
      const upload = await Upload.prepare(hubFor(options), name, path, options);
      show(options, await upload.run(), ({ accepted, deadLetters, repeated }) =>
        [
          `Posted ${plural(accepted, 'event')} to ${name}.`,
          deadLetters > 0 &&
            `Kept ${plural(deadLetters, 'dead letter')}: see \`tidegate definition show ${shellWord(name)}\`.`,
          repeated > 0 &&
            `An earlier run has posted ${repeated} more. To post those a second time, give a new --label.`,
        ]
          .filter(Boolean)
          .join('\n'),
      );
    },
  );
}
