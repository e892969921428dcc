// What `import … from 'tidegate/nest'` gives.
export { OnClose, OnError, OnEvents, OnOpen, TidegateTransport } from './tidegate-transport.js';
