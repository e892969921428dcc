import { createContext, Script } from 'node:vm';

const CALL = new Script('work()');
let globals: { work?: () => void } | undefined;

/**
 * Has V8 end the work when its time is up, wherever it is, so no `catch` or `finally` in it runs. QuickJS's own deadline
 * does not reach into built-ins such as `indexOf`. Node starts a thread for each use, so the work should be a batch.
 */
export function finishesWithin(timeoutMs: number, work: () => void): boolean {
  globals ??= createContext({});
  globals.work = work;
  try {
    CALL.runInContext(globals, { timeout: Math.ceil(timeoutMs), displayErrors: false });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException | undefined)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false;
    throw error;
  } finally {
    globals.work = undefined;
  }
}
