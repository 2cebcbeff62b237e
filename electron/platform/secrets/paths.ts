const TEMPLATE_SUFFIX = /\.(example|sample|template|dist)(\.(json|ya?ml|toml))?$/;
/** A backup has the same content as its original. The group repeats for `.bak.1`. */
const BACKUP_SUFFIX = /([._-](bak|backup|old|orig|save|copy|tmp|swp)\d*|[._-]\d[\d_-]{0,20}|~){1,3}$/;

/** Each matches the name of a file, or of a directory whose entire content is secret. */
const CREDENTIAL_NAME = joinPatterns([
  /^\.env($|[._~-])|\.env$|^\.(envrc|flaskenv)$|^\.dev\.vars($|\.)/,
  /^id_(rsa|dsa|ecdsa|ed25519)(?!.*\.pub$)|^ssh_host_\w+_key$/,
  /\.(pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|keychain(-db)?|ovpn|kubeconfig|tfstate)$/,
  /^[._](netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|authinfo|boto|s3cfg|dockercfg|terraformrc)$/,
  /^\.(my(login)?\.cnf|vault[-_](token|pass(word)?)|databrickscfg|claude\.json|token|credentials)$/,
  /^\.?(credentials|secrets?)\.(json|ya?ml|toml)$|^(client_secret|service[-_]account).*\.json$/,
  /^kubeconfig(\.(ya?ml|json|conf))?$|^(rclone\.conf|\.msmtprc)$/,
  /^\.\w+[_-]history$|^\.(z?history|histfile|rhistory)$|^fish_history$|^consolehost_history\.txt$/,
  /^\.(ssh|aws|gnupg|kube|secrets?|password-store)$/,
]);

/** Names that ordinary content also has: design tokens, a recipe, a word list, a manifest or a locale file. */
const AMBIGUOUS_NAME = joinPatterns([
  /^\.?([\w.-]+[._-])?(credentials|creds|secrets?|passwords)(\.\w+)?\.(json|ya?ml|toml|ini|txt|csv|properties)$/,
  /^\.?((access|refresh|auth|oauth|api)[._-]?)?token\.(json|txt|pickle)$|^cookies\.(json|txt|sqlite)$/,
  /\.tfvars(\.json)?$|^serviceaccount.*\.json$|^kubeconfig[._-][\w.-]*\.(ya?ml|conf)$|^\.azure$/,
]);

const SECRET_NAME = joinPatterns([CREDENTIAL_NAME, AMBIGUOUS_NAME]);

/** Files with a generic name that are secret because of their parent directory. */
const CREDENTIAL_LOCATION = joinPatterns([
  // A remote URL may contain a token.
  /\/\.git\/(modules\/.+\/)?config$/,
  /\/\.docker\/config\.json$|\/(gh|github cli)\/hosts\.ya?ml$|\/\.config\/(hub$|(gcloud|glab-cli|op|doctl)\/)/,
  /\/(\.[\w-]+|opencode|containers|composer)\/(auth\.(json|toml)|credentials)$/,
  /\/github-copilot\/(hosts|apps)\.json$|\/huggingface\/(token|stored_tokens)$|\/\.kaggle\/kaggle\.json$/,
  /\/\.m2\/settings(-security)?\.xml$|\/\.gradle\/gradle\.properties$|\/\.terraform\.d\/credentials/,
]);

const SECRET_DIRECTORY = /\/(secrets?|credentials)\//;
/** Source code in a directory named `secrets` handles secrets; its content is still scanned. */
const SOURCE_FILE =
  /\.([cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|cs|c|h|cpp|php|vue|svelte|tf|sh)$|\/(readme|skill)\.md$/;

function joinPatterns(patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'));
}

/**
 * Whether the `/`-separated relative `path` certainly stores credentials. Imports and versions omit only these, since
 * they stay on this computer, and omitting an ordinary file would break the skill.
 */
export function isCredentialPath(path: string): boolean {
  const normalizedPath = `/${path.toLowerCase()}`;
  return (
    normalizedPath.split('/').some((name) => matchesName(name, CREDENTIAL_NAME)) ||
    isCredentialLocation(normalizedPath)
  );
}

/** Whether the `/`-separated relative `path` may store secrets, and so is not sent, served or exported by default. */
export function isSecretPath(path: string): boolean {
  return path.split('/').some(isSecretName) || isSecretLocation(path);
}

/** Whether a file or directory named `name` is secret wherever it is. */
export function isSecretName(name: string): boolean {
  return matchesName(name.toLowerCase(), SECRET_NAME);
}

/** Whether `path` is secret because of its directory, although none of its segments may be by name. */
export function isSecretLocation(path: string): boolean {
  const normalizedPath = `/${path.toLowerCase()}`;
  if (isCredentialLocation(normalizedPath)) return true;
  return (
    SECRET_DIRECTORY.test(normalizedPath) &&
    !SOURCE_FILE.test(normalizedPath) &&
    !TEMPLATE_SUFFIX.test(normalizedPath)
  );
}

function isCredentialLocation(normalizedPath: string): boolean {
  return CREDENTIAL_LOCATION.test(normalizedPath.replace(BACKUP_SUFFIX, ''));
}

function matchesName(name: string, pattern: RegExp): boolean {
  return (pattern.test(name) || pattern.test(name.replace(BACKUP_SUFFIX, ''))) && !TEMPLATE_SUFFIX.test(name);
}
