/** The repository that the dashboard's demo shows. */

const spec = (title: string, code: string | null, text: string) =>
  `---\ntitle: ${title}\n${code === null ? "" : `code: ${code}\n`}---\n${text}\n`

export const uploadsSpec = (more = "") =>
  spec(
    "Photo uploads",
    "src/upload.js",
    `An upload stores one photo and gives its key. It needs a signed-in user; see [[auth]].

## Rules

- A photo is stored **whole or not at all**.
- The key is the photo's name, so sending it twice stores it once.${more}

| Limit | Value |
| --- | --- |
| Size | 50 MB |
| Formats | JPEG, PNG, HEIC |`
  )

export const files = {
  "spex.json": '{ "check": "node --test" }\n',
  "package.json": '{ "type": "module" }\n',
  ".spec/photos/spec.md": spec(
    "The photo service",
    null,
    "People store photos ([[uploads]]) and find them again ([[search]])."
  ),
  ".spec/photos/uploads/spec.md": uploadsSpec(),
  ".spec/photos/uploads/thumbnails/spec.md": spec("Thumbnails", "src/thumbnail.js", "Each photo has a 256 px preview."),
  ".spec/photos/auth/spec.md": spec("Signing in", "src/auth.js", "A sign-in lasts for 30 days."),
  ".spec/photos/search/spec.md": spec("Search", "src/search.js", "A search matches captions, in any letter case."),
  "src/upload.js": `/** Stores one photo and gives its key. */
export async function upload(store, photo) {
  const key = \`photos/\${photo.name}\`
  await store.put(key, photo.bytes)
  return key
}
`,
  "src/thumbnail.js": "export const size = 256\n",
  "src/auth.js": "export const sessionDays = 30\n",
  "src/search.js": "export const matches = (photo, words) => photo.caption.includes(words)\n",
  "test/upload.test.js": `import assert from "node:assert"
import { test } from "node:test"
import { upload } from "../src/upload.js"

test("gives the photo's key", async () => {
  assert.equal(await upload({ put() {} }, { name: "cat.jpg" }), "photos/cat.jpg")
})
`
}
