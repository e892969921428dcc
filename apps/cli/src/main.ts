import { errorText, TidegateError } from '#core/base';
import { clearProgress, sayAside } from './output.js';
import { createProgram } from './program.js';
import { wordsOf } from './remedies.js';

try {
  await createProgram().parseAsync();
  clearProgress();
} catch (error) {
  if (error instanceof TidegateError) sayAside(wordsOf(error));
  else sayAside(error instanceof Error && 'syscall' in error ? errorText(error) : error);
  process.exitCode = 1;
}
