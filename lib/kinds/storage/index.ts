import type { Kind } from '../kind.js';

export const storage: Kind[] = [];
