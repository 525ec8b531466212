"""A program that reads one photo which is over Pillow's limit. In here the limit is ours to lift.

It reads the file from standard input. It writes a line with the width and height of the full
photo and of the reduced one, and then the reduced one's pixels. Its argument is the longest side.
"""

import sys

from PIL import Image

from qe_demo.sources.photos import UnreadablePhotoError, read_photo

if __name__ == "__main__":
    Image.MAX_IMAGE_PIXELS = None
    try:
        photo = read_photo(sys.stdin.buffer.read(), int(sys.argv[1]))
    except UnreadablePhotoError as error:
        sys.exit(str(error))
    header = " ".join(map(str, (*photo.size, *photo.image.size)))
    sys.stdout.buffer.writelines([f"{header}\n".encode(), photo.image.tobytes()])
