import { createTheme, type CSSVariablesResolver } from '@mantine/core';

const FONT = '"Inter Variable", system-ui, sans-serif';
const CLOSE = { closeButtonProps: { 'aria-label': 'Close' } };

export const theme = createTheme({
  fontFamily: FONT,
  headings: { fontFamily: FONT, fontWeight: '650' },
  primaryColor: 'cyan',
  primaryShade: 9,
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
  colors: {
    dark: [
      '#dde4e9',
      '#bcc7cf',
      '#9aa8b3',
      '#7c8b97',
      '#33414c',
      '#27343e',
      '#1d2830',
      '#161f26',
      '#10171d',
      '#0b1116',
    ],
  },
  components: {
    // A stray click must not drop what was typed.
    Modal: { defaultProps: { ...CLOSE, closeOnClickOutside: false } },
    Drawer: { defaultProps: { ...CLOSE, position: 'right', size: 'lg' } },
    Notification: { defaultProps: CLOSE },
    Tabs: { defaultProps: { color: 'var(--accent)' } },
    Anchor: { defaultProps: { inherit: true } },
  },
});

/** The stock shades for faint text and errors have too little contrast. */
export const colours: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    '--mantine-color-cyan-filled-hover': '#095c6b',
    '--mantine-color-cyan-light': '#dff4f7',
    '--mantine-color-cyan-light-hover': '#d0eef2',
    '--mantine-color-cyan-light-color': '#095c6b',
    '--mantine-color-dimmed': '#586672',
    '--mantine-color-placeholder': '#6b7884',
    '--mantine-color-error': '#c22525',
  },
  dark: {
    '--mantine-color-cyan-filled-hover': '#095c6b',
    '--mantine-color-red-light': '#3d1d21',
    '--mantine-color-orange-light': '#3a2a17',
    '--mantine-color-placeholder': '#8d9ba6',
    '--mantine-color-error': '#ff8f8f',
    '--mantine-color-anchor': '#66d9e8',
  },
});
