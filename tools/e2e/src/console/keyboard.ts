// These prove that the console works by keyboard alone.
import { expect } from 'vitest';
import { eventually } from '#testing';

/** This many characters of a text are typed, and the rest is pasted, since each key costs the page a drawing. */
const TYPED = 4;
/** An option further away than this is sought by its first letters. */
const NEAR = 6;

/** Gives the focus to a control, which must be open to the mouse and to Tab. */
async function reach(control) {
  await control.click({ trial: true });
  expect(await control.evaluate((each) => (each.focus(), each.tabIndex))).toBe(0);
  return control.page().keyboard;
}

export async function activate(control, key = 'Enter') {
  await (await reach(control)).press(key);
}

export async function tick(box, isWanted = true) {
  if ((await box.isChecked()) !== isWanted) await activate(box, 'Space');
  await eventually(async () => expect(await box.isChecked()).toBe(isWanted), 10);
}

/** The keys go wherever the focus is, so a field that loses it on the way is found out. */
export async function typeOver(field, text) {
  const keyboard = await reach(field);
  const element = await field.elementHandle();
  const { type, hasSeconds } = await element.evaluate(({ type, step }) => ({ type, hasSeconds: step === '1' }));
  if (type === 'datetime-local') await keyboard.type(keysOfTime(text, hasSeconds));
  else {
    // An editor has no type. It would close the brackets and quotes that are typed.
    const typed = type ? TYPED : 0;
    await keyboard.press('ControlOrMeta+a');
    await (text ? keyboard.type(text.slice(0, typed)) : keyboard.press('Delete'));
    if (text.length > typed) await keyboard.insertText(text.slice(typed));
  }
  if (type) expect(await element.inputValue()).toBe(text);
}

/** Gives the keys for a time such as `2030-01-31T13:30`, in the American order. */
function keysOfTime(text, hasSeconds) {
  const [year, month, day, hour, minute] = text.split(/\D/);
  const hourOf12 = `${hour % 12 || 12}`.padStart(2, '0');
  return `${month}${day}${year}${hourOf12}${minute}${hasSeconds ? '00' : ''}${hour < 12 ? 'A' : 'P'}`;
}

/** Each option on the way is chosen for a moment, as it is for a person. */
export async function choose(select, label) {
  const keyboard = await reach(select);
  const stepsLeft = () =>
    select.evaluate(({ options, selectedIndex }, label) => {
      const index = [...options].findIndex(({ text }) => text === label);
      if (index < 0) throw new Error(`"${label}" is not offered.`);
      return index - selectedIndex;
    }, label);
  if (Math.abs(await eventually(stepsLeft, 30)) > NEAR) await keyboard.type(label.split(' ')[0]);
  for (let left = await stepsLeft(); left !== 0;) {
    const before = await select.inputValue();
    await keyboard.press(left > 0 ? 'ArrowDown' : 'ArrowUp');
    await eventually(async () => expect(await select.inputValue(), `on the way to ${label}`).not.toBe(before), 10);
    left = await stepsLeft();
  }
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
