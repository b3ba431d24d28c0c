import { DriftError } from '../errors.js';

const NEVER_STATE =
  /(\/|\.(tflock|backup|bak|lock\.info|tf|tfvars|tfplan|hcl|md|txt|log|csv|html|ya?ml|sh|zip|gz|tgz|jar|png|jpe?g|pdf))$/i;

/** A state's key needs no particular ending, so everything that could be one is opened. */
export function mayBeState(path: string, size: number): boolean {
  return !NEVER_STATE.test(path) && (size > 0 || isNamedAsState(path));
}

function isNamedAsState(path: string): boolean {
  return /\.tfstate$/i.test(path);
}

/** Whether a file met in a folder or bucket is simply something else, and not worth a report. */
export function isBystander(path: string, error: unknown): boolean {
  return error instanceof DriftError && error.code === 'not-a-state' && !isNamedAsState(path);
}
