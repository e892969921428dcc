// These prove that the console works by keyboard alone.
import { expect } from 'vitest';

/** It must be open to the mouse and to Tab, and is then pressed by keyboard. */
export async function activate(control, key = 'Enter') {
  await control.click({ trial: true });
  expect(await control.evaluate(({ tabIndex }) => tabIndex)).toBe(0);
  await control.press(key);
}

/** It runs in the page, and lists what invites a click and has no part that Tab reaches. */
function mouseOnly() {
  const { document, getComputedStyle } = globalThis;
  // Tabs and an editor's folds have keys of their own.
  const REACHED =
    ':is(a[href], button, input, select, summary, [tabindex]):not([tabindex="-1"]), label, [role=tab], .cm-gutters';
  return [...document.querySelectorAll('main *, [role=dialog] *')]
    .filter((each) => each.checkVisibility() && getComputedStyle(each).cursor === 'pointer')
    .filter(
      (each) => !each.closest(REACHED) && !each.querySelector(REACHED) && !each.closest('tr')?.querySelector(REACHED),
    )
    .map(({ outerHTML }) => outerHTML.slice(0, 200));
}

/** It runs in the page, and notes which controls take the focus from now on, and whether that shows. */
function watchFocus(root) {
  const { document, getComputedStyle } = globalThis;
  const before = document.activeElement;
  const controls = [...root.querySelectorAll('a[href], button, input, select, textarea, summary, [tabindex]')];
  const isStop = (each) =>
    each.tabIndex >= 0 && each.checkVisibility() && !each.matches(':disabled, [type=radio]:not(:checked)');
  const hasRing = (each) =>
    each?.checkVisibility({ opacityProperty: true }) && getComputedStyle(each).outlineStyle !== 'none';
  const shown = new Map();
  // A switch and an editor draw the ring on another of their parts.
  const note = ({ target }) =>
    shown.set(target, [target, target.nextElementSibling, target.closest('.cm-editor')].some(hasRing));
  root.addEventListener('focusin', note);
  before.blur();
  controls.find(isStop)?.focus();
  return {
    left: () => controls.filter((each) => isStop(each) && !shown.has(each)).length,
    end() {
      root.removeEventListener('focusin', note);
      before.focus();
      return controls
        .filter((each) => isStop(each) && !shown.get(each))
        .map((each) => `${shown.has(each) ? 'No ring' : 'Not reached'}: ${each.outerHTML.slice(0, 200)}`);
    },
  };
}

/** Goes through all of `root` by Tab, and lists the controls that it cannot reach, or whose focus does not show. */
export async function keyboardFaults(root) {
  const { keyboard } = root.page();
  // The browser draws rings only once a key has been pressed.
  await keyboard.press('Shift');
  const walk = await root.evaluateHandle(watchFocus);
  // A field for a time has a stop for each of its parts.
  for (let round = 0, left; round < 10 && (left = await walk.evaluate(({ left }) => left())); round++)
    while (left-- > 0) await keyboard.press('Tab');
  return [...(await walk.evaluate(({ end }) => end())), ...(await root.evaluate(mouseOnly))];
}
