/** The variables that set the proxy for each scheme, in order of precedence. */
const PROXY_VARIABLES = {
  http: ['http_proxy', 'all_proxy'],
  https: ['https_proxy', 'http_proxy', 'all_proxy'],
};

/** Returns the variable of `env` that sets the proxy for `scheme`, with its URL, which is null if it is invalid. */
export function findProxyVariable(
  env: NodeJS.ProcessEnv,
  scheme: keyof typeof PROXY_VARIABLES,
): { variable: string; url: URL | null } | undefined {
  const variable = PROXY_VARIABLES[scheme]
    .flatMap((name) => [name, name.toUpperCase()])
    .find((name) => env[name]?.trim());
  if (!variable) return undefined;
  const value = env[variable]?.trim() ?? '';
  // Chromium and undici resolve names on a SOCKS5 proxy, which curl spells `socks5h`.
  const address = value.includes('://') ? value.replace(/^socks5h:/, 'socks5:') : `http://${value}`;
  return { variable, url: URL.parse(address) };
}
