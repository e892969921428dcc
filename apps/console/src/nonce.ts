/** This lets a style sheet that a library makes past the content security policy. */
export const STYLE_NONCE = document.querySelector<HTMLElement>('meta[name=style-nonce]')?.nonce ?? '';
