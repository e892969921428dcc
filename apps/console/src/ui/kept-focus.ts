import { useEffect } from 'react';

const PLACES = '[role=group], section, [role=dialog], main';

/** Gives the element and the places around it, the nearest first. */
function placesOf(element: HTMLElement): HTMLElement[] {
  const around = element.parentElement?.closest<HTMLElement>(PLACES);
  return [element, ...(around ? placesOf(around) : [])];
}

/**
 * A control may go while it has the focus, as a deleted row's button does. The browser would then start again at the top
 * of the page, so the nearest part around it that is left takes the focus.
 */
export function useKeptFocus(): void {
  useEffect(() => {
    let places: HTMLElement[] = [];
    const note = ({ target }: FocusEvent) => {
      const focused = target as HTMLElement;
      // When a dialog has gone, its button is next, and then the places around that.
      const behind = focused.closest('[role=dialog]') ? places : [];
      places = [...new Set([...placesOf(focused), ...behind])];
    };
    const observer = new MutationObserver(() => {
      if (places[0]?.isConnected || document.activeElement !== document.body) return;
      const place = places.find(({ isConnected }) => isConnected);
      // Without the attribute, what is no control cannot take the focus.
      if (place?.tabIndex === -1) place.setAttribute('tabindex', '-1');
      place?.focus({ preventScroll: true });
    });
    document.addEventListener('focusin', note);
    observer.observe(document.body, { childList: true, subtree: true });
    return () => {
      document.removeEventListener('focusin', note);
      observer.disconnect();
    };
  }, []);
}
