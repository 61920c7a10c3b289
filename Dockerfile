# docker build -t coinrun .
# docker run --rm -v "$PWD:/runs" coinrun train --preset quick --num-levels 20 --save-dir saved_models
FROM python:3.11-bookworm AS build
COPY . /source
RUN pip wheel --no-deps --wheel-dir /wheels /source

FROM python:3.11-slim-bookworm
COPY --from=build /wheels /source/constraints.txt /wheels/
RUN pip install --no-cache-dir --constraint /wheels/constraints.txt /wheels/*.whl
WORKDIR /runs
ENTRYPOINT ["coinrun"]
CMD ["--help"]
