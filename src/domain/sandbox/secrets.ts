/** What a session's code must not read. A package registry's own login is not among it. */

/** Below the user's home. */
const inHome = [
  ...[".ssh", ".gnupg", ".password-store", ".local/share/keyrings", "Library/Keychains", ".age"],
  ...[".netrc", ".git-credentials", ".pgpass", ".my.cnf", ".pypirc", ".gem/credentials", ".cache/huggingface/token"],
  ...[".aws", ".azure", ".oci", ".kube", ".s3cfg", ".boto", ".fly", ".wrangler", ".docker/config.json"],
  ...[".vault-token", ".terraformrc", ".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json"],
  ...[".bash_history", ".zsh_history", ".local/share/fish/fish_history"],
  ...[".mozilla", "Library/Cookies", "Library/Application Support/Google/Chrome", "Library/Application Support/Firefox"]
]

/** Below the user's folder for settings. */
const inSettings = [
  ...["git/credentials", "gh", "hub", "glab-cli", "tea", "github-copilot", "gcloud", "doctl", "op", "sops", "rclone"],
  ...["containers/auth.json", "google-chrome", "chromium", "BraveSoftware", "microsoft-edge"]
]

export const credentialStores = (userHome: string, settingsFolders: ReadonlyArray<string>) => [
  ...inHome.map((name) => `${userHome}/${name}`),
  ...settingsFolders.flatMap((folder) => inSettings.map((name) => `${folder}/${name}`))
]

/** The names of variables that look secret, in any letter case. `*` stands for any text. */
export const secretNames = [
  ...["*TOKEN", "*TOKEN_*", "*SECRET*", "*PASSWORD*", "*PASSWD*", "*PASSPHRASE*", "*CREDENTIAL*", "*COOKIE"],
  ...["*_KEY", "*_KEYS", "*_KEY_ID", "*APIKEY*", "*API_KEY*", "*ACCESS_KEY*", "*PRIVATE_KEY*", "KEY"],
  ...["*_PASS", "*_PWD", "*_PAT", "*_AUTH", "*_DSN", "*_JWT", "*WEBHOOK*", "SSH_AUTH_SOCK", "ANTHROPIC_CUSTOM_HEADERS"]
]

export const matchesName = (patterns: ReadonlyArray<string>, name: string) =>
  patterns.some((pattern) =>
    new RegExp(`^${pattern.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`, "i").test(name)
  )

const secretName = new RegExp(`^(${secretNames.join("|").replaceAll("*", ".*")})$`, "i")

const addressWithPassword = /:\/\/[^/\s:@]*:[^/\s@]+@/

/** The variables to hide. Those that name a proxy are left, since each sandbox sets them to its own. */
export const secretsIn = (environment: Readonly<Record<string, unknown>>, kept: ReadonlyArray<string>) =>
  Object.keys(environment).filter(
    (name) =>
      !kept.includes(name) &&
      (secretName.test(name) || (addressWithPassword.test(String(environment[name])) && !/_proxy$/i.test(name)))
  )
