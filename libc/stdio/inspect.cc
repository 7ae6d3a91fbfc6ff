// <stdio_ext.h>. As under glibc, these take no lock.

#include <stdio_ext.h>

#include "libc/stdio/stream.h"

int __freadable(FILE* stream) { return stream->readable; }
int __fwritable(FILE* stream) { return stream->writable; }
int __freading(FILE* stream) { return !stream->writable || stream->read_at; }
int __fwriting(FILE* stream) { return !stream->readable || stream->write_at; }
int __flbf(FILE* stream) { return stream->buffering == libc::Buffering::kLine; }
size_t __fpending(FILE* stream) { return stream->write_at ? stream->write_at - stream->buffer : 0; }
size_t __freadahead(FILE* stream) { return stream->read_end - stream->read_at; }
void __fseterr(FILE* stream) { stream->has_error = true; }

void __fpurge(FILE* stream) {
  stream->read_at = stream->read_end;
  stream->mirrors_device = false;
  if (stream->write_at) stream->write_at = stream->buffer;
}

size_t __fbufsize(FILE* stream) { return stream->capacity; }
void __freadptrinc(FILE* stream, size_t size) { stream->read_at += size; }

const char* __freadptr(FILE* stream, size_t* size) {
  if (stream->read_at == stream->read_end) return nullptr;
  *size = stream->read_end - stream->read_at;
  return stream->read_at;
}
