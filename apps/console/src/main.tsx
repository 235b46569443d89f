import '@mantine/core/styles.css';
import './shell/theme.css';
import { createTheme, MantineProvider } from '@mantine/core';
import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { Router } from 'wouter';
import { Entrance } from './shell/entrance.tsx';

const theme = createTheme({ primaryColor: 'indigo', defaultRadius: 'md' });

// What a person reviews must not change under their eyes, so only a page that asks for it is refreshed.
const queries = new QueryClient({
  defaultOptions: { queries: { retry: false, refetchOnWindowFocus: false, refetchOnReconnect: false, gcTime: 0 } },
});

// The content policy allows no <style> element, so theme.css stands in for those that Mantine would write.
createRoot(document.getElementById('root')!).render(
  <MantineProvider theme={theme} defaultColorScheme="auto" withCssVariables={false} withGlobalClasses={false}>
    <QueryClientProvider client={queries}>
      <Router base="/console">
        <Entrance />
      </Router>
    </QueryClientProvider>
  </MantineProvider>,
);
