FROM python:3.12.11-slim-bookworm AS build
# --build-arg EXTRAS=semantic adds the sentence model's runtime.
ARG EXTRAS=""
WORKDIR /source
COPY . .
RUN python -m venv /opt/bordex \
    && /opt/bordex/bin/pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}"

FROM python:3.12.11-slim-bookworm
COPY --from=build /opt/bordex /opt/bordex
ENV PATH=/opt/bordex/bin:$PATH PYTHONUNBUFFERED=1 OMP_NUM_THREADS=1 HF_HOME=/tmp/huggingface
RUN useradd --uid 10001 --create-home bordex
USER 10001
WORKDIR /home/bordex
EXPOSE 9280 9281
ENTRYPOINT ["bordex"]
CMD ["serve", "--listen", "0.0.0.0:9280"]
