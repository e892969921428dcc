import '@fontsource-variable/inter';
import '@mantine/core/styles.css';
import '@mantine/notifications/styles.css';
import './styles.css';
import { MantineProvider } from '@mantine/core';
import { Notifications } from '@mantine/notifications';
import { QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { createBrowserRouter, RouterProvider } from 'react-router';
import { must } from '#core/base';
import { queries } from './api/queries';
import { App } from './app';
import { STYLE_NONCE } from './nonce';
import { colours, theme } from './theme';

// The library that locks scrolling behind dialogs looks for the nonce under this name.
Object.assign(window, { __webpack_nonce__: STYLE_NONCE });

// Only this kind of router can hold a navigation back, as an editor with unsaved work needs.
const router = createBrowserRouter([{ path: '*', Component: App }]);

createRoot(must(document.getElementById('root'), 'index.html has it')).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={colours}
    defaultColorScheme="auto"
    getStyleNonce={() => STYLE_NONCE}
  >
    <QueryClientProvider client={queries}>
      <Notifications position="top-center" containerWidth={380} />
      <RouterProvider router={router} />
    </QueryClientProvider>
  </MantineProvider>,
);
