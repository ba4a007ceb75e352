/**
 * Codex pointed at a scripted model, with everything that would reach the network switched off. Under the name of a
 * real model, the script gets that model's tools.
 */
export const scriptedCodex = (extraSettings = "", modelName = "scripted") => ({
  env: (home: string) => ({ CODEX_HOME: `${home}/.codex` }),
  files: (modelUrl: string) => ({
    ".codex/config.toml": `model = "${modelName}"
model_provider = "scripted"
check_for_update_on_startup = false
${extraSettings}
[analytics]
enabled = false

[features]
plugins = false
apps = false
remote_plugin = false

[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`
  })
})
