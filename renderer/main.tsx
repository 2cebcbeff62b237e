import './ui/theme.css';
import './ui/controls.css';
import './ui/layout.css';
import './ui/overlays.css';
import { StrictMode } from 'react';
import { flushSync } from 'react-dom';
import { createRoot } from 'react-dom/client';
import type { Bridge } from '../shared/ipc/contract.ts';
import { App } from './app/App.tsx';
import { commandHandlers } from './app/commands.tsx';
import { onNotice } from './ipc/client.ts';
import { subscribeToAlerts } from './state/alerts.ts';
import { connectStores } from './state/connect.ts';
import { suppressRepeatedActivation } from './ui/events.ts';
import { showErrorToast, showPersistentToast } from './ui/toasts.ts';

declare global {
  interface Window {
    skillwright: Bridge;
  }
}

const { ready } = connectStores(window.skillwright);
suppressRepeatedActivation();
const root = createRoot(document.getElementById('root') ?? document.body);
const firstRender = ready.then(() =>
  flushSync(() =>
    root.render(
      <StrictMode>
        <App />
      </StrictMode>,
    ),
  ),
);
subscribeToAlerts(firstRender);
// A command received during start-up runs after the first render.
onNotice('menu.command', (command) => void firstRender.then(commandHandlers[command]));
// Deferred because a toast added before `Toaster` mounts is dropped.
onNotice('app.failed', (message) => void firstRender.then(() => showErrorToast(message)));
onNotice('history.evicted', (message) => void firstRender.then(() => showPersistentToast(message)));
