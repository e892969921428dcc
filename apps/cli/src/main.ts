import { errorText, TidegateError } from '#core/base';
import { createProgram } from './program.js';
import { wordsOf } from './remedies.js';

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof TidegateError) console.error(wordsOf(error));
  else console.error(error instanceof Error && 'syscall' in error ? errorText(error) : error);
  process.exitCode = 1;
}
