import type { ProxyConfig } from 'electron';
import { findProxyVariable } from '../platform/proxy-variables.ts';

/**
 * Translates the proxy variables of `env` to Chromium's configuration. Returns undefined, which leaves the system's
 * proxy in effect, if none is usable.
 */
export function getProxyConfig(env: NodeJS.ProcessEnv): ProxyConfig | undefined {
  const rules = (['http', 'https'] as const).flatMap((scheme) => {
    const url = findProxyVariable(env, scheme)?.url;
    // Chromium's proxy rules cannot contain credentials.
    const isUsable = url && !url.username && /^(https?|socks[45]):$/.test(url.protocol);
    return isUsable ? [`${scheme}=${url.protocol}//${url.host}`] : [];
  });
  if (rules.length === 0) return undefined;
  const bypassRules = (env.no_proxy || env.NO_PROXY || '')
    .split(/[\s,]+/)
    .filter(Boolean)
    .flatMap(formatBypassRules);
  return { proxyRules: rules.join(';'), proxyBypassRules: bypassRules.join(',') };
}

/** In `NO_PROXY`, a domain name also matches its subdomains. In Chromium's rules it does not. */
function formatBypassRules(entry: string): string[] {
  const domain = /^\*?\.?([\w.-]*[a-z][\w.-]*(:\d+)?)$/i.exec(entry)?.[1];
  return domain ? [domain, `*.${domain}`] : [entry];
}
