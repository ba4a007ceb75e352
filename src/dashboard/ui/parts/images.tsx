import { Image, ImagePlus, X } from "lucide-preact"
import { useEffect, useRef, useState } from "preact/hooks"
import type { Problem } from "../../protocol.ts"
import { call } from "../state/api.ts"
import { draftOf, setDraft, useListDraft } from "../state/storage.ts"
import { Busy, Failure } from "./states.tsx"

/** What this page has uploaded, by its path on the server. */
const uploaded = new Map<string, Blob>()

/** Images that go with a message. Each is uploaded at once, so the draft is only their paths and survives a reload. */
export const useImages = (draft: string) => {
  const [paths, setPaths] = useListDraft(draft)
  const [underWay, setUnderWay] = useState(0)
  const [problem, setProblem] = useState<Problem | null>(null)
  const attach = async (files: ReadonlyArray<File>) => {
    setProblem(null)
    setUnderWay((count) => count + 1)
    for (const file of files) {
      const { result, error } = await call<{ path: string }>("/images", file)
      if (error) {
        setProblem({ tag: error.tag, message: `${file.name}: ${error.summary ?? error.message}` })
        continue
      }
      uploaded.set(result.path, file)
      setDraft(draft, `${draftOf(draft)}\n${result.path}`)
    }
    setUnderWay((count) => count - 1)
  }
  const take = (event: Event, data: DataTransfer | null) => {
    const files = [...(data?.files ?? [])]
    if (files.length === 0) return
    // Text that was copied from a document comes with a picture of itself.
    if (event.type === "paste" && data?.types.includes("text/html") && data.getData("text/plain") !== "") return
    event.preventDefault()
    void attach(files)
  }
  const handlers = {
    onPaste: (event: ClipboardEvent) => take(event, event.clipboardData),
    onDrop: (event: DragEvent) => take(event, event.dataTransfer)
  }
  return { paths, setPaths, attach, handlers, problem, busy: underWay > 0 }
}

type Images = ReturnType<typeof useImages>

/** Drawn on a canvas, as the page's policy loads no image from memory. */
const Thumbnail = ({ blob }: { blob: Blob }) => {
  const canvas = useRef<HTMLCanvasElement>(null)
  const [failed, setFailed] = useState(false)
  useEffect(() => {
    createImageBitmap(blob).then(
      (image) => {
        const side = Math.min(image.width, image.height)
        canvas.current?.getContext("2d")?.drawImage(image, 0, 0, side, side, 0, 0, 64, 64)
      },
      () => setFailed(true)
    )
  }, [blob])
  return failed ? <Image /> : <canvas ref={canvas} width={64} height={64} />
}

export const ImageList = ({ images: { paths, setPaths, problem, busy } }: { images: Images }) => (
  <>
    <ul class="buttons chips" aria-label="Images" hidden={paths.length === 0}>
      {paths.map((path, index) => {
        const blob = uploaded.get(path)
        return (
          <li key={path}>
            {blob ? <Thumbnail blob={blob} /> : <Image />} Image {index + 1}
            <button
              type="button"
              class="icon small"
              aria-label={`Remove image ${index + 1}`}
              onClick={() => setPaths(paths.filter((one) => one !== path))}
            >
              <X />
            </button>
          </li>
        )
      })}
    </ul>
    {busy && <Busy>Adding an image</Busy>}
    <Failure problem={problem} />
  </>
)

export const AttachButton = ({ images }: { images: Images }) => {
  const input = useRef<HTMLInputElement>(null)
  const onChange = ({ currentTarget }: { currentTarget: HTMLInputElement }) => {
    void images.attach([...(currentTarget.files ?? [])])
    currentTarget.value = ""
  }
  return (
    <>
      <input ref={input} type="file" accept="image/*" multiple hidden onChange={onChange} />
      <button
        type="button"
        class="icon small"
        title="Add an image, or paste one"
        aria-label="Add an image"
        onClick={() => input.current?.click()}
      >
        <ImagePlus />
      </button>
    </>
  )
}
