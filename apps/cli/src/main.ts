import { errorText, TidegateError } from '#core/base';
import { createProgram } from './program.js';

try {
  await createProgram().parseAsync();
} catch (error) {
  const isExpected = error instanceof TidegateError || (error instanceof Error && 'syscall' in error);
  console.error(isExpected ? errorText(error) : error);
  process.exitCode = 1;
}
