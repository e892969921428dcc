#!/usr/bin/env node
import './check-node.js';

// A static import would be parsed before the check runs.
import('../dist/apps/cli/src/main.js');
